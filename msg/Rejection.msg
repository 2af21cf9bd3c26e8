# Why a demo gave no option.
string demo    # from Tidy, a thing that is out of place
string reason  # from Tidy, what a person would have to do
