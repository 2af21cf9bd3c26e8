# Why a demo gave no option.
string name    # the demo's; from Tidy, that of a thing that is out of place
string reason  # from Tidy, what a person would have to do
