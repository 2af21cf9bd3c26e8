# One camera's undistorted picture, with all that is needed to place its pixels in the base frame.
string camera                        # its name, such as left or wrist
sensor_msgs/CameraInfo info          # without distortion; only the size and k are read
geometry_msgs/Pose base_from_camera  # of the optical frame
sensor_msgs/Image color              # rgb8
sensor_msgs/Image depth              # aligned to color: 16UC1 millimetres, 0 where unknown; empty without depth
