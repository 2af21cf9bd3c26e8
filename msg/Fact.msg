# Whether `thing` rests on or in `place`.
uint8 UNKNOWN=0
uint8 HOLDS=1
uint8 FAILS=2

string thing
string place
uint8 truth  # one of the above; not read where a fact is only asked about or wanted
