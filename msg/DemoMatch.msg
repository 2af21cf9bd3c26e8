# One demo's waypoints as found in a scene, or the reason that they were not.
string demo
Anchor[] anchors
string rejection
