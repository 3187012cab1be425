#!/usr/bin/env bash
# small-ffmpeg.sh FOLDER
# Builds the system's version of FFmpeg with the common formats alone, and leaves its libraries in FOLDER/lib.
# They stand in for the system's own in the bundle, since those need over 200 MB of other libraries.
# Nothing is done if FOLDER already holds that version.
set -euo pipefail
# shellcheck source=installer/small-library.sh
. "$(dirname "$0")/small-library.sh" "$1" ffmpeg libavcodec-dev

video=h264,hevc,vp8,vp9,libdav1d,mpeg1video,mpeg2video,mpeg4,msmpeg4v3,h263,flv,wmv2,wmv3,vc1,theora,mjpeg,prores,ffv1,rawvideo
sound=aac,ac3,eac3,mp2,mp3,opus,vorbis,flac,wmav2,pcm_s16le,pcm_s16be,pcm_s24le,pcm_f32le,pcm_u8,pcm_alaw,pcm_mulaw
{
    ./configure --prefix="$work/made" --enable-shared --disable-static --disable-debug --optflags=-O2 \
        --disable-{everything,autodetect,programs,doc,avdevice,avfilter,postproc} \
        --enable-{gpl,libx264,libdav1d,zlib} \
        --enable-decoder="$video,$sound" \
        --enable-encoder=libx264,mjpeg,aac,pcm_s16le \
        --enable-parser=h264,hevc,vp8,vp9,av1,mpegvideo,mpeg4video,h263,vc1,vp3,mjpeg,aac,ac3,mpegaudio,opus,vorbis,flac \
        --enable-demuxer=mov,matroska,avi,mpegts,mpegps,mpegvideo,asf,flv,ogg,yuv4mpegpipe,h264,hevc,mjpeg,mpjpeg,rtsp \
        --enable-muxer=mp4,mov,matroska,avi \
        --enable-bsf=h264_mp4toannexb,hevc_mp4toannexb,aac_adtstoasc,extract_extradata \
        --enable-protocol=file,http,tcp,udp,rtp &&
        make -j"${JOBS:-$(nproc)}" install-libs
} >"$work/log" 2>&1 || fail_with_log
keep_libraries
