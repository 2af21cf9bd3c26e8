cmake_minimum_required(VERSION 3.20)
project(robot_play C CXX)

# The defaults suit colcon. pip and ./run place the Python packages themselves, and name their Python.
option(ROBOT_PLAY_INSTALL_PYTHON "Install the play_* packages and bin/robot-play" ON)
set(ROBOT_PLAY_PYTHON "" CACHE STRING "The Python that runs the nodes: absolute, or relative to the prefix")

find_package(ament_cmake REQUIRED)
include(cmake/interfaces.cmake)
include(cmake/executables.cmake)
include(cmake/missing_packages.cmake)

generate_interfaces(
  action_msgs builtin_interfaces geometry_msgs sensor_msgs std_msgs trajectory_msgs)

foreach(node camera coordinator correspondence driver executor judge logger planner policy simulator warper)
  install_executable(${node} "play_nodes ${node}" lib/${PROJECT_NAME})
endforeach()
install_executable(robot-play play_cli lib/${PROJECT_NAME})

foreach(folder config launch rviz)
  if(IS_DIRECTORY "${PROJECT_SOURCE_DIR}/${folder}")
    install(DIRECTORY ${folder} DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
  endif()
endforeach()

if(ROBOT_PLAY_INSTALL_PYTHON)
  install_executable(robot-play play_cli bin)
  file(GLOB markers CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}" play_*/__init__.py)
  foreach(marker ${markers})
    cmake_path(GET marker PARENT_PATH package)
    ament_python_install_package(${package})
  endforeach()
endif()

ament_package()
