# One row of a play session. See docs/sessions.md.
string id               # a UUID
uint32 number           # its position in the session, from 1
string task             # what ran
string target           # the task that the plan aimed for
string demo             # what was warped, or the policy or skill that acted
string result           # success, failure, unknown or aborted
string reason           # the judge's, and then the mishaps
float64 start_stamp_s   # rig time
float64 end_stamp_s     # rig time
float64 robot_seconds   # motion and waiting on computation, since the attempt before
float64 wall_seconds    # since the attempt before
string judge            # built-in, person or a model's name; empty while a model's verdict is awaited
string built_in_result  # what the built-in judge said, whoever has the last word
string built_in_reason
string[] mishaps        # what ended each try that went wrong
float64 confidence      # the policy's, before the arm moved
float64[] placed        # x, y and yaw at which it meant to leave each load in turn
