kind: mujoco
scene: scene.yaml
robot: robot.yaml
safety: {max_speed_m_s: 0.3}
