# A policy's next motion.
Option[] options        # best first
Rejection[] rejections  # one for each demo that gave no option
string change           # what is no longer as it was planned for, so that the gate needs the new view
string setback          # why the policy cannot go on, and has to begin again from home
