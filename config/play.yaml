# Every setting of play, with its default. To change some, put just those in a file of your own and
# pass it as `--config FILE`. The robot, its scene and its safety limits are in the rig file.

play:
  attempts: 6               # when neither --attempts nor --hours is given
  task_temperature: 10.0    # a target is drawn by the softmax of -successes / temperature
  top_demos: 3              # how many demos, best by UCB first, are matched at a time
  exploration: 0.5          # the weight of UCB's bonus
  reward_window: 32         # a demo's mean reward is over this many of its last attempts
  snapshot_age_s: 3.0       # the judge's view serves the next attempt too, if no older than this
  looks: 3                  # fresh views to try before asking for a person
  retries: 2                # how often an attempt begins again after a missed grasp, a drop or a stop
  # docs/unattended.md explains the rest.
  recoveries: 3             # motions that may put things right between two attempts
  longest_rest: 32          # attempts for which a failing task is passed over, at most
  give_up_after: 8          # failures in a row of the only tasks that can run, before asking for a person
  spread: true              # set loads down where play has not yet
  explore: 0.0              # the share of attempts to spoil on purpose; see docs/world.md
  whims: [miss, slip, stray, push, tip]  # the ways to spoil them; also fumble and press, which end on force
  least_chance: 0.3         # with --world, a plan that it gives less of a chance is not run
  promote: simulation       # where successes may become demos: simulation, always or never
  promote_below: 0.85       # a success that the policy was less sure of than this adds something
  most_promoted: 5          # for each task
  least_brightness: 30      # of 255, for a fixed camera's brightest twentieth; darker pauses play
  most_camera_shift_m: 0.005  # a camera that sees things this far from where it did has been bumped
  patience_h: 24.0          # how long to wait for light or a camera
  restarts: 5               # of the nodes, with no attempt judged in between

perception:
  recipe: regions           # or `paper`: Tether's plain method, the baseline
  backbone: facebook/dinov2-small       # DINOv2, by its hub name or folder; see docs/backbones.md
  paper_backbone: facebook/dinov2-base  # for the paper's recipe; add +sd to join Stable Diffusion
  device: auto              # auto takes a GPU when there is one; or cpu, cuda, cuda:1
  moving_cameras: [wrist]   # not used for triangulation
  reach_m: 1.1              # depth farther than this from the base is background
  hand_radius_m: 0.11       # the room that the palm needs around the fingers
  least_likeness: 0.65      # a region less like the demo's object than this is something else
  most_fit_error_m: 0.003   # as is one whose shape fits worse than this
  least_kinship: 0.4        # failing those, a new thing this near in kind stands in for it; 1 allows none
  grounding_demos: 2        # how many demos of each task give the facts' names their meaning

# A vision-language model as planner or judge, in place of the built-in ones. See docs/vlm.md.
vlm:
  planner: false
  judge: false
  provider: gemini          # or openai, for any OpenAI-compatible server
  model: null               # gemini-robotics-er-2-preview for gemini; openai needs one
  url: null                 # Google's for gemini; openai needs one, such as http://127.0.0.1:8000/v1
  key_variable: null        # the environment variable with the key: GEMINI_API_KEY, or OPENAI_API_KEY if set
  thinking_level: null      # none, minimal, low, medium or high, for a model that takes one
  temperature: null         # the server's own. At 0, asking again gets the same reply
  image_px: 640             # the longer side of each picture
  most_tokens: 2048         # of a reply, thinking included
  deadline_s: 60.0          # for one question, retries included
  tries: 4
  rest_s: 60.0              # after an outage, and before an unknown is judged again
  reviews: 3                # replies about one attempt, at most
  spending_cap_usd: 25.0    # for a session
  input_usd_per_million: 2.0    # tokens. These two are placeholders: set your model's, or 0 for your own server
  output_usd_per_million: 10.0

# A vision-language-action policy on an openpi server, for a share of the attempts. See docs/world.md.
vla:
  url: null                 # such as ws://127.0.0.1:8000
  key_variable: null        # the environment variable with its key, if it needs one
  share: 0.5
  cameras:                  # for each picture that it wants, the rig's camera
    observation/exterior_image_1_left: left
    observation/wrist_image_left: wrist
  image_px: 224
  actions: joint_velocity   # as DROID's; or joint_position
  step_rad: 0.05            # how far a velocity of 1 moves a joint in one step, as in DROID's recordings
  rate_hz: 15.0
  horizon: 8                # actions that are run before it is asked again
  most_steps: 600           # actions in an attempt
  deadline_s: 20.0          # for an answer

# How `train policy` trains. See docs/learning.md.
learning:
  encoder: keypoints        # or images
  failures: true            # learn from failed attempts too
  steps: 12000
  batch: 256                # noisy actions in a step
  learning_rate: 0.001
  seed: 0
  width: 192                # of the denoiser's layers
  depth: 3
  sampling_steps: 5
  image_batch: 64           # moments in a step of the image encoder; each serves batch / image_batch actions
  image_width: 128
  image_height: 96
  image_channels: 16

# How `train world` trains, with the small preset. config/presets/svd.yaml has the other. See docs/world.md.
world:
  base: null                # Stable Video Diffusion, by its hub name or folder; or null to start from nothing
  rate_hz: 5
  width: 64                 # of each picture; the height follows
  history: 2                # frames that are given
  horizon: 5                # frames that are predicted at a time
  latent_channels: 32       # for 8×8 pixels, and the UNet's width: a base has its own of both
  channels: 64
  steps: 1500               # of the video model. --steps scales these three alike.
  sketch_steps: 2000
  dynamics_steps: 8000
  batch: 4                  # clips in a step, on each process
  learning_rate: 0.001
  sampling_steps: 3
  curriculum: true          # or draw all clips alike
  starts: 60                # first views to keep of each task, to try policies from
  seed: 0

# `train dexterous`. See docs/dexterous.md.
dexterous:
  hand: allegro             # or a file like config/hands/allegro.yaml
  pose_noise_m: 0.001       # the tracker's, along each axis, anew at each step
  pose_noise_rad: 0.017
  pose_bias_m: 0.0003       # of the part and of its seat, for a whole episode
  objects: varied           # in play; or one, a cube
  goals: varied             # in play; or one, straight above the start
  tolerance_m: 0.005        # to which play tightens its goals, from 0.05
  clearance_m: 0.001        # between the diameters of an assembly's parts
  spread: 1.0               # how widely its starts vary, from 0 to 2
  play_steps: 1500000
  assemble_steps: 300000
  environments: 64          # over all workers
  width: 192                # of the networks
  learning_rate: 0.0005

# `skills play` and `skills do`. See docs/skills.md.
skills:
  author: search            # or model, which is the one of the vlm section
  proposals: curious        # or random, the baseline
  tries: 4                  # attempts at a goal in play, and for each step of a task
  margin_m: 0.3             # things this near to where the demos work may be moved
  leave_alone: []           # things that may not, by the demos' names or in words
  words_model: google/siglip-base-patch16-224  # says which thing a word means, if no demo does
  most_motions: 12          # a program's limits: calls that move the arm,
  program_s: 1.0            # its own processor time,
  program_mb: 32            # and its memory

# The streams that are watched and recorded. Perception uses full-size snapshots instead.
recording:
  width: 320
  height: 240
  frame_rate_hz: 10.0
  state_rate_hz: 50.0
  jpeg_quality: 85
  depth: snapshots          # before and after; or also with every frame: stream; or none
  flush_s: 1.0              # at most this much of a bag is lost to a crash
  keep_free_gb: 0.5         # play ends while the disk still has this much room

alerts:
  command: null             # run by sh, with ROBOT_PLAY_EVENT, ROBOT_PLAY_MESSAGE and ROBOT_PLAY_SESSION set
  timeout_s: 60.0
  least_success: 0.5        # a lower share of successes
  success_window: 20        # among this many attempts is an alert

# Wall-clock limits. If a node overruns one, the nodes are started again.
deadlines:
  start_s: 600.0            # for every node to come up; the first start downloads the backbone
  thinking_s: 300.0         # matching, warping, planning and judging
  motion_s: 600.0           # a whole chunk
  call_s: 30.0              # any other call
  silent_s: 30.0            # a node that shows no sign of life for this long is killed
