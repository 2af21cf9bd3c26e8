# What the judge made of an attempt.
std_msgs/Header header
string attempt_id
string task
string demo
string result  # success, failure, unknown or aborted
string reason
