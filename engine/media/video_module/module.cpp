#include "engine/media/video_module/parts.h"

extern "C" __attribute__((visibility("default"))) const framerace::video::Module frameraceVideoModule1{
    framerace::video::openFile, framerace::video::openCamera, framerace::video::createFile};
