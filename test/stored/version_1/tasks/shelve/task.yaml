version: 1
instruction: Shelve the cup.
needs:
- [cup, table]
gives:
- [cup, shelf]
