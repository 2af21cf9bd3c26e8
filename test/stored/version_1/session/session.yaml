format_version: 1
arguments:
  tasks: tasks
  attempts: 2
  hours: null
  seed: 0
  rig: mujoco
  recipe: null
  config: null
  policy: null
  retrain: null
  world: null
  trials: null
tasks_folder: tasks
task_names:
- shelve
cameras:
- left
- right
- wrist
base_frame: panda_link0
refereed: true
settings:
  play:
    attempts: 6
    task_temperature: 10.0
    top_demos: 3
    exploration: 0.5
    reward_window: 32
    snapshot_age_s: 3.0
    looks: 3
    retries: 2
    recoveries: 3
    longest_rest: 32
    give_up_after: 8
    spread: true
    explore: 0.0
    whims:
    - miss
    - slip
    - stray
    - push
    - tip
    least_chance: 0.3
    promote: simulation
    promote_below: 0.85
    most_promoted: 5
    least_brightness: 30
    most_camera_shift_m: 0.005
    patience_h: 24.0
    restarts: 5
  perception:
    recipe: regions
    backbone: facebook/dinov2-small
    paper_backbone: facebook/dinov2-base
    device: auto
    moving_cameras:
    - wrist
    reach_m: 1.1
    hand_radius_m: 0.11
    least_likeness: 0.65
    least_kinship: 0.4
    most_fit_error_m: 0.003
    grounding_demos: 2
  vlm:
    planner: false
    judge: false
    provider: gemini
    model: null
    url: null
    key_variable: null
    thinking_level: null
    image_px: 640
    most_tokens: 2048
    deadline_s: 60.0
    tries: 4
    rest_s: 60.0
    reviews: 3
    spending_cap_usd: 25.0
    input_usd_per_million: 2.0
    output_usd_per_million: 10.0
  vla:
    url: null
    key_variable: null
    share: 0.5
    cameras:
      observation/exterior_image_1_left: left
      observation/wrist_image_left: wrist
    image_px: 224
    actions: joint_velocity
    step_rad: 0.05
    rate_hz: 15.0
    horizon: 8
    most_steps: 600
    deadline_s: 20.0
  learning:
    encoder: keypoints
    failures: true
    steps: 12000
    batch: 256
    learning_rate: 0.001
    seed: 0
    width: 192
    depth: 3
    sampling_steps: 5
    image_batch: 64
    image_width: 128
    image_height: 96
    image_channels: 16
  world:
    base: null
    rate_hz: 5
    width: 64
    history: 2
    horizon: 5
    latent_channels: 32
    channels: 64
    steps: 1500
    sketch_steps: 2000
    dynamics_steps: 8000
    batch: 4
    learning_rate: 0.001
    sampling_steps: 3
    curriculum: true
    starts: 60
    seed: 0
  dexterous:
    hand: allegro
    pose_noise_m: 0.001
    pose_noise_rad: 0.017
    pose_bias_m: 0.0003
    objects: varied
    goals: varied
    tolerance_m: 0.005
    clearance_m: 0.001
    spread: 1.0
    play_steps: 1500000
    assemble_steps: 300000
    environments: 64
    width: 192
    learning_rate: 0.0005
  skills:
    author: search
    proposals: curious
    tries: 4
    margin_m: 0.3
    leave_alone: []
    words_model: google/siglip-base-patch16-224
    most_motions: 12
    program_s: 1.0
    program_mb: 32
  recording:
    width: 320
    height: 240
    frame_rate_hz: 10.0
    state_rate_hz: 50.0
    jpeg_quality: 85
    depth: snapshots
    flush_s: 1.0
    keep_free_gb: 0.5
  alerts:
    command: null
    timeout_s: 60.0
    least_success: 0.5
    success_window: 20
  deadlines:
    start_s: 600.0
    thinking_s: 300.0
    motion_s: 600.0
    call_s: 30.0
    silent_s: 30.0
rig:
  robot: panda
  network: loopback
  safety:
    velocity_share: 0.7
    acceleration_share: 0.5
    braking_share: 0.9
    jerk_share: 0.1
    joint_margin_rad: 0.02
    max_speed_m_s: 0.7
    park_speed_m_s: 0.35
    max_chunk_s: 120.0
    start_tolerance_m: 0.03
    start_tolerance_rad: 0.15
    max_joint_offset_rad: 0.03
    max_tracking_error_rad: 0.1
    max_contact_force_n: 40.0
    grasp_force_n: 30.0
    empty_width_m: 0.001
    self_clearance_m: 0.005
    arm_clearance_m: 0.01
    near_distance_m: 0.02
    near_speed_m_s: 0.12
    hand_penetration_m: 0.004
    load_penetration_m: 0.01
    keep_out:
    - name: below the table
      lower_m:
      - -2.0
      - -2.0
      - -2.0
      upper_m:
      - 2.0
      - 2.0
      - -0.015
    hand_attachments: []
    max_scene_age_s: 120.0
    voxel_m: 0.005
    robot_margin_m: 0.015
    block_s: 0.1
    near_block_s: 0.02
    replace_lead_s: 0.0
  kind: mujoco
  scene: household
  real_time: false
dry_run: false
examined: []
skills: null
packages:
  python: 3.11.7
  robot_play: 0.1.0
  mcap: 1.6.0
  mink: 1.3.0
  mujoco: 4.2.0
  numpy: 2.4.6
  open3d-cpu: 0.20.0
  opencv-python-headless: 5.1.0.95
  ros-rclpy: 9.1.2
  rosbags: 0.11.9
  scipy: 1.17.1
  toppra: 0.6.10
  torch: 2.13.0+cpu
  transformers: 5.27.1
