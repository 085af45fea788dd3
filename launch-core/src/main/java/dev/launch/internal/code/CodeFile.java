package dev.launch.internal.code;

/** One file's bytes, which nobody changes, and whether it may be run. */
@SuppressWarnings("ArrayRecordComponent")
public record CodeFile(byte[] content, boolean executable) {}
