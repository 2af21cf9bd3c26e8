"""The shapes and looks of what a scene holds, made procedurally, for any simulator."""
