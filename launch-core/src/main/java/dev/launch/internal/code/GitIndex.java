package dev.launch.internal.code;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Reads which files git tracks: https://git-scm.com/docs/index-format
 *
 * <p>It does not run git, so a folder gives the same code on a host that has none, or where git
 * distrusts the folder's owner.
 */
final class GitIndex {
  /** A tracked file or submodule. */
  record Entry(String path, boolean executable) {}

  /** An entry's times, device and inode, which come before its mode. */
  private static final int BYTES_BEFORE_MODE = 24;

  /** An entry's owner, group and size, which come between its mode and its hash. */
  private static final int BYTES_AFTER_MODE = 12;

  private static final int HAS_MORE_FLAGS = 0x4000;

  private final Path file;
  private final int hashBytes;
  private final ByteBuffer in;

  private GitIndex(Path file, int hashBytes) throws IOException {
    this.file = file;
    this.hashBytes = hashBytes;
    in = ByteBuffer.wrap(Files.readAllBytes(file));
  }

  /** Returns no entries if there is no index, as before the first {@code git add}. */
  static List<Entry> read(Path file, int hashBytes) throws IOException {
    try {
      return Files.exists(file) ? new GitIndex(file, hashBytes).read() : List.of();
    } catch (BufferUnderflowException | IllegalArgumentException | IndexOutOfBoundsException e) {
      throw new IOException("git's index " + file + " is damaged", e);
    }
  }

  private List<Entry> read() throws IOException {
    boolean isIndex = signature().equals("DIRC");
    int version = in.getInt();
    if (!isIndex || version < 2 || version > 4) {
      throw new IOException(file + " is not a git index of version 2, 3 or 4");
    }
    List<Entry> entries = readEntries(version, in.getInt());
    while (in.remaining() > hashBytes) {
      boolean isSplit = signature().equals("link");
      int size = in.getInt();
      if (isSplit) {
        entries.addAll(sharedEntries(size));
        break;
      }
      skip(size);
    }
    return entries;
  }

  private List<Entry> readEntries(int version, int count) {
    List<Entry> entries = new ArrayList<>();
    byte[] name = new byte[0];
    for (int index = 0; index < count; index++) {
      int start = in.position();
      skip(BYTES_BEFORE_MODE);
      int mode = in.getInt();
      skip(BYTES_AFTER_MODE + hashBytes);
      if ((in.getShort() & HAS_MORE_FLAGS) != 0) {
        skip(2);
      }
      // Version 4 gives only what differs from the name before, and has no padding.
      name = readName(name, version == 4 ? name.length - readVariableInt() : 0);
      if (version < 4) {
        skip(Math.floorMod(start - in.position(), 8));
      }
      entries.add(new Entry(new String(name, UTF_8), (mode & 0100) != 0));
    }
    return entries;
  }

  private byte[] readName(byte[] previous, int sharedBytes) {
    int length = 0;
    while (in.get(in.position() + length) != 0) {
      length++;
    }
    byte[] name = Arrays.copyOf(previous, sharedBytes + length);
    in.get(name, sharedBytes, length);
    skip(1);
    return name;
  }

  private int readVariableInt() {
    int next = in.get();
    int value = next & 0x7f;
    while (next < 0) {
      next = in.get();
      value = ((value + 1) << 7) | (next & 0x7f);
    }
    return value;
  }

  /** Returns the entries that a split index keeps in its second file, less those it has deleted. */
  private List<Entry> sharedEntries(int extensionBytes) throws IOException {
    byte[] hash = new byte[hashBytes];
    in.get(hash);
    List<Entry> shared =
        read(file.resolveSibling("sharedindex." + HexFormat.of().formatHex(hash)), hashBytes);
    BitSet deleted = extensionBytes > hashBytes ? readBitmap() : new BitSet();
    return IntStream.range(0, shared.size())
        .filter(index -> !deleted.get(index))
        .mapToObj(shared::get)
        .toList();
  }

  /** Reads an EWAH bitmap: https://git-scm.com/docs/bitmap-format */
  private BitSet readBitmap() {
    BitSet bits = new BitSet();
    skip(4);
    int at = 0;
    for (int words = in.getInt(); words > 0; words--) {
      long marker = in.getLong();
      int repeated = Long.SIZE * (int) (marker >>> 1);
      bits.set(at, at + repeated, (marker & 1) != 0);
      at += repeated;
      for (long literals = marker >>> 33; literals > 0; literals--, words--) {
        long word = in.getLong();
        for (int bit = 0; bit < Long.SIZE; bit++) {
          bits.set(at++, (word >>> bit & 1) != 0);
        }
      }
    }
    return bits;
  }

  private String signature() {
    byte[] letters = new byte[4];
    in.get(letters);
    return new String(letters, US_ASCII);
  }

  private void skip(int bytes) {
    in.position(in.position() + bytes);
  }
}
