"""The multi-fingered hand in MuJoCo, as Gymnasium environments."""
