# The tasks of `bench skills`. A thing starts on the table, unless `starts` says otherwise.
chores:
  - instruction: put the fruit in the bowl, then shelve the bowl
    steps: 2
    ends: [[pineapple, bowl], [bowl, shelf]]
  - instruction: put the can and the mug on the shelf
    steps: 2
    ends: [[can, shelf], [mug, shelf]]
  - instruction: shelve the mug, then shelve the bowl
    steps: 2
    ends: [[mug, shelf], [bowl, shelf]]
  - instruction: take the mug off the shelf, then put the milk carton on the shelf
    steps: 2
    starts: [[mug, shelf]]
    ends: [[mug, table], [carton, shelf]]
  - instruction: put the mug beside the bowl, then put the pineapple in the bowl
    steps: 2
    ends: [[mug, beside bowl], [pineapple, bowl]]
  - instruction: put the bowl on the shelf, then put the pineapple in the bowl
    steps: 2
    ends: [[bowl, shelf], [pineapple, bowl]]
  - instruction: take the pineapple out of the bowl, then put the mug in the bowl
    steps: 2
    starts: [[pineapple, bowl]]
    ends: [[pineapple, table], [mug, bowl]]
  - instruction: put the can on the shelf, then put the mug beside the can
    steps: 2
    ends: [[can, shelf], [mug, shelf], [mug, beside can]]
  - instruction: put the can, the mug and the milk carton on the shelf
    steps: 3
    ends: [[can, shelf], [mug, shelf], [carton, shelf]]
  - instruction: take the bowl off the shelf, put the pineapple in the bowl, then shelve the mug
    steps: 3
    starts: [[bowl, shelf]]
    ends: [[bowl, table], [pineapple, bowl], [mug, shelf]]
  - instruction: put the apple in the basket, then shelve the basket
    steps: 2
    ends: [[apple, basket], [basket, shelf]]
  - instruction: put the block in the cup, then put the cup on the shelf
    steps: 2
    ends: [[block, cup], [cup, shelf]]
  - instruction: put the duck and the block in the bowl
    steps: 2
    ends: [[duck, bowl], [block, bowl]]
  - instruction: shelve the basket, then put the pineapple in the basket
    steps: 2
    ends: [[basket, shelf], [pineapple, basket]]
  - instruction: put the bottle and the cup on the shelf
    steps: 2
    ends: [[bottle, shelf], [cup, shelf]]
  - instruction: take the apple out of the basket, then put the basket on the shelf
    steps: 2
    starts: [[apple, basket]]
    ends: [[apple, table], [basket, shelf]]
  - instruction: put the block in the mug, then shelve the mug
    steps: 2
    ends: [[block, mug], [mug, shelf]]
  - instruction: take the cup off the shelf, then put the spool beside the cup
    steps: 2
    starts: [[cup, shelf]]
    ends: [[cup, table], [spool, beside cup]]
  - instruction: put the block on the can, then put the cup on the shelf
    steps: 2
    ends: [[block, can], [cup, shelf]]
  - instruction: take the duck out of the bowl, put it in the basket, then shelve the bowl
    steps: 2
    starts: [[duck, bowl]]
    ends: [[duck, basket], [bowl, shelf]]
  - instruction: put the cup in the basket, then shelve the bottle
    steps: 2
    ends: [[cup, basket], [bottle, shelf]]
  - instruction: take the basket off the shelf, then put the apple and the block in the basket
    steps: 3
    starts: [[basket, shelf]]
    ends: [[basket, table], [apple, basket], [block, basket]]
  - instruction: shelve the cup, put the block in the cup, then put the duck on the shelf
    steps: 3
    ends: [[cup, shelf], [block, cup], [duck, shelf]]
  - instruction: put the spool on the shelf, put the mug beside the spool, then put the apple in the bowl
    steps: 3
    ends: [[spool, shelf], [mug, beside spool], [apple, bowl]]
