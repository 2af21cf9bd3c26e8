# What `train world --preset svd` lays over config/play.yaml. The sizes are PlayWorld's.
world:
  base: stabilityai/stable-video-diffusion-img2vid
  width: 320
  history: 6
  steps: 100000
  sketch_steps: 20000
  learning_rate: 0.00001
  sampling_steps: 25
