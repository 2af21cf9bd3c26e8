import time

from sensor_msgs.msg import CameraInfo, JointState

from play_cli.doctor import survey
from play_cli.doctor.graph import INFO, JOINTS, Wanted


def test_a_topic_that_comes_faster_than_it_is_taken_hides_no_other(nodes, monkeypatch):
    note = survey._note
    wanted = [Wanted("/joint_states", "joints", (JOINTS,)), Wanted("/camera_info", "info", (INFO,))]
    lab = nodes[1]
    joints = lab.create_publisher(JointState, "/joint_states", 10)
    info = lab.create_publisher(CameraInfo, "/camera_info", 10)

    def note_and_fall_behind(heard, message):
        note(heard, message)
        joints.publish(JointState()), joints.publish(JointState()), info.publish(CameraInfo())
        time.sleep(0.005)

    monkeypatch.setattr(survey, "_note", note_and_fall_behind)
    monkeypatch.setattr(survey, "_LISTENING_S", 0.2)
    lab.create_timer(0.02, lambda: joints.publish(JointState()))
    graph = survey.survey(lab, wanted, timeout_s=10)
    assert [one.name for one in wanted if not graph.offers(one) or graph.is_silent(one)] == []
