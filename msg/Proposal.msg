# A policy's next motion.
Option[] options  # best first
Rejection[] rejections
string change   # what is no longer as it was planned for, so that the gate needs the new view
string setback  # why the policy cannot go on, and has to begin again from home
