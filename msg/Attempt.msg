# One row of a play session. See docs/sessions.md.
string id
uint32 number
string task
string target
string demo
string result
string reason
float64 start_stamp_s
float64 end_stamp_s
float64 robot_seconds
float64 wall_seconds
string judge
string built_in_result
string built_in_reason
string[] mishaps
float64 confidence
float64[] placed  # x, y and yaw of each load
