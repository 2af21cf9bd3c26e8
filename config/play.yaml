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

# The streams that are watched and recorded. Perception uses full-size snapshots instead.
recording:
  width: 320
  height: 240
  frame_rate_hz: 10.0
  state_rate_hz: 50.0
  jpeg_quality: 85
  flush_s: 1.0              # at most this much of a bag is lost to a crash

# Wall-clock limits. A node that overruns one ends the session with an error.
deadlines:
  start_s: 600.0            # for every node to come up; the first start downloads the backbone
  thinking_s: 300.0         # matching, warping, planning and judging
  motion_s: 600.0           # a whole chunk
  call_s: 30.0              # everything else
