"""From a video file to backbone features, the same way in training and in scoring."""
