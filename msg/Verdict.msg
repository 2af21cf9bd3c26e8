# What the judge made of an attempt.
std_msgs/Header header  # stamped with the attempt's end, in rig time
string attempt_id       # this and the rest as in Attempt
string task
string demo
string result           # success, failure, unknown or aborted
string reason
