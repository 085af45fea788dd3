package dev.launch.internal.code;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.zip.GZIPOutputStream;

/**
 * Writes a {@code .tar.gz} in memory, in which every user may change every file. It has GNU tar's
 * format, which BusyBox and bsdtar read too:
 * https://www.gnu.org/software/tar/manual/html_node/Standard.html
 *
 * <p>The Kubernetes client brings a library for this, but users may exclude that.
 */
public final class Tarball {
  private static final int BLOCK = 512;
  private static final int NAME_BYTES = 100;

  /** A fixed time keeps the bytes the same. Zip, and so pip, refuses files from before 1980. */
  private static final long JANUARY_2020 = 1_577_836_800;

  private final ByteArrayOutputStream bytes = new ByteArrayOutputStream();
  private final GZIPOutputStream out;
  private final Set<String> folders = new HashSet<>();
  private final int maxBytes;

  /** Once it has more than {@code maxBytes}, it takes nothing further. */
  public Tarball(int maxBytes) {
    this.maxBytes = maxBytes;
    try {
      out = new GZIPOutputStream(bytes, 1 << 16);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Adds a file, and the folders that lead to it. */
  public void add(String path, byte[] content, boolean executable) {
    addFoldersTo(path);
    addEntry(path, '0', executable ? 0777 : 0666, content);
  }

  private void addFoldersTo(String path) {
    for (int slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
      String folder = path.substring(0, slash + 1);
      if (folders.add(folder)) {
        addEntry(folder, '5', 0777, new byte[0]);
      }
    }
  }

  private void addEntry(String path, char type, int mode, byte[] content) {
    byte[] name = path.getBytes(UTF_8);
    if (name.length >= NAME_BYTES) {
      addEntry("././@LongLink", 'L', mode, Arrays.copyOf(name, name.length + 1));
    }
    byte[] header = Arrays.copyOf(Arrays.copyOf(name, NAME_BYTES), BLOCK);
    // The mode, owner, group, size, time, checksum and type. Blanks stand for the checksum at
    // first.
    put(
        header,
        100,
        "%07o\0%07o\0%07o\0%011o\0%011o\0%8s%c",
        mode,
        0,
        0,
        content.length,
        JANUARY_2020,
        "",
        type);
    put(header, 257, "ustar  ");
    int checksum = 0;
    for (byte each : header) {
      checksum += Byte.toUnsignedInt(each);
    }
    put(header, 148, "%06o\0", checksum);
    write(header);
    write(content);
    write(new byte[Math.floorMod(-content.length, BLOCK)]);
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private static void put(byte[] header, int at, String format, Object... values) {
    byte[] text = format.formatted(values).getBytes(US_ASCII);
    System.arraycopy(text, 0, header, at, text.length);
  }

  private void write(byte[] content) {
    try {
      for (int from = 0; from < content.length && !isOverLimit(); from += 1 << 16) {
        out.write(content, from, Math.min(1 << 16, content.length - from));
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public boolean isOverLimit() {
    return bytes.size() > maxBytes;
  }

  /** Ends it, and returns its bytes. They are of no use if it {@link #isOverLimit} by then. */
  public byte[] finish() {
    write(new byte[2 * BLOCK]);
    try {
      out.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return bytes.toByteArray();
  }
}
