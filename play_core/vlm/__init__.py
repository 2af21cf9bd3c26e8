"""Vision-language models as planner, judge and annotator. docs/vlm.md describes them."""
