string demo
string reason
