name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

env:
  # Set this repository variable to PyTorch's CPU index to save 3.5 GB. See docs/install.md.
  PIP_EXTRA_INDEX_URL: ${{ vars.PIP_EXTRA_INDEX_URL }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  jazzy:
    runs-on: ubuntu-24.04
    container: ros:jazzy
    timeout-minutes: 40
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - name: Install RViz and the package's ROS dependencies
        run: |
          apt-get update
          apt-get install --yes ros-jazzy-rviz2 xvfb xauth libgl1-mesa-dri
          rosdep update --rosdistro jazzy
          rosdep install --from-paths . --ignore-src --rosdistro jazzy --default-yes
      - name: Build, launch, watch in RViz, and read the bags
        run: source /opt/ros/jazzy/setup.bash && .ci/with_ros
