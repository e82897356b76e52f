from .frames import read_frame as read_frame
from .frames import write_frame as write_frame
