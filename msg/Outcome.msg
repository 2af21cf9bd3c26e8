# How a call ended.
uint8 OK=0
uint8 FAILED=1   # for any reason but those below
uint8 BAD_INPUT=2
uint8 REFUSED=3  # by the safety gate; nothing moved
uint8 STOPPED=4  # the arm has braked before the end
uint8 HALTED=5   # a real arm may not move until a person enables it
uint8 LOST=6     # a node that had to be called did not answer
uint8 CAMERA=7   # a camera has dropped out, and may come back

uint8 code      # one of the above; unless it is OK, a service's other fields say nothing
string message  # what went wrong, fit to show to a user
