version: 1
labelled_by: a-model
keyframes:
- {time: 1.5, camera: left, pixel: [31, 24], thing: the shelf}
