"""The graph's services, its actions, and the topics that are not recorded."""

import importlib
from typing import Any, NamedTuple

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import Path
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Empty, String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from play_core.store.topics import Topic
from robot_play import action, msg, srv


class Name(NamedTuple):
    name: str
    type: Any


def class_of(topic: Topic) -> Any:
    """The message class of a recorded topic."""
    package, _, name = topic.type.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


RIG_FRAMES = Name("/rig/frames", msg.Observation)
RIG_SNAPSHOT = Name("/rig/snapshot", srv.Snapshot)
RIG_STATE = Name("/rig/state", srv.GetArmState)
RIG_FOLLOW = Name("/rig/follow", srv.Follow)
RIG_GRIP = Name("/rig/grip", srv.Grip)
REFEREE = Name("/rig/referee", srv.Referee)

SNAPSHOT = Name("/camera/snapshot", srv.Snapshot)
LOCATE = Name("/correspondence/locate", srv.Locate)
READ_FACTS = Name("/correspondence/read_facts", srv.ReadFacts)
FIND_THINGS = Name("/correspondence/find_things", srv.FindThings)
TAKE_STOCK = Name("/correspondence/take_stock", srv.TakeStock)
GROUND = Name("/correspondence/ground", srv.Ground)
TIDY = Name("/correspondence/tidy", srv.Tidy)
WARP = Name("/warper/warp", srv.Propose)
PROCEED = Name("/warper/proceed", srv.Proceed)
POLICY_PROPOSE = Name("/policy/propose", srv.Propose)
POLICY_STEER = Name("/policy/steer", srv.Steer)
POLICY_PROCEED = Name("/policy/proceed", srv.Proceed)
PLAN = Name("/planner/plan", srv.Plan)
JUDGE = Name("/judge/judge", srv.Judge)

ARM_STATE = Name("/executor/state", srv.GetArmState)
SET_SCENE = Name("/executor/set_scene", srv.SetScene)
CHECK = Name("/executor/check", srv.OfferChunk)
REPLACE = Name("/executor/replace", srv.OfferChunk)
CARRY_ON = Name("/executor/carry_on", srv.CarryOn)
MOVE = Name("/executor/move", action.Move)

BEGIN_ATTEMPT = Name("/logger/begin_attempt", srv.BeginAttempt)
NOTE_MOTION = Name("/logger/note_motion", srv.NoteMotion)
FINISH_ATTEMPT = Name("/logger/finish_attempt", srv.FinishAttempt)
NOTE_EVENT = Name("/logger/note_event", srv.NoteEvent)

DO_TASK = Name("/skills/do", action.DoTask)
LIST_SKILLS = Name("/skills/list", Trigger)

PAUSE = Name("/play/pause", Trigger)
RESUME = Name("/play/resume", Trigger)
STOP = Name("/play/stop", Trigger)

CLOCK = Name("/clock", Clock)
DIAGNOSTICS = Name("/diagnostics", DiagnosticArray)
HEARTBEAT = Name("/play/heartbeat", Empty)

STATUS = Name("/play/status", String)
ROBOT_DESCRIPTION = Name("/robot_description", String)
CLOUD = Name("/play/cloud", PointCloud2)
MATCHES = Name("/play/matches", Image)
SOURCE_PATH = Name("/play/source_path", Path)
WAYPOINTS = Name("/play/waypoints", MarkerArray)
WORKSPACE = Name("/play/workspace", MarkerArray)
TALLY = Name("/play/tally", MarkerArray)
DISPLAYED = (STATUS, ROBOT_DESCRIPTION, CLOUD, MATCHES, SOURCE_PATH, WAYPOINTS, WORKSPACE, TALLY)
