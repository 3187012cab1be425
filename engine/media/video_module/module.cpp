#include "engine/media/video_module/parts.h"

extern "C" __attribute__((visibility("default"))) const framerace::video::Module frameraceVideoModule2{
    framerace::video::openFile, framerace::video::outlineOf, framerace::video::openAddress,
    framerace::video::makeCameraDecoder, framerace::video::createFile};
