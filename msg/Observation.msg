# Views taken at one moment.
builtin_interfaces/Time stamp
View[] views
