import Foundation

/// A PNG of one bit a pixel. It has a compressor of its own, since zlib's bytes differ from version to version.
struct TwoColourPNG {
  /// Rows that are all alike, and the columns in them that have the second colour.
  typealias Band = (height: Int, marks: [Range<Int>])

  let width: Int
  let bands: [Band]
  /// Red, green and blue, twice.
  let colours: [UInt8]

  var encoded: Data {
    let height: Int = bands.reduce(0) { $0 + $1.height }
    let header: [UInt8] = Self.bytes(of: UInt32(width)) + Self.bytes(of: UInt32(height)) + [1, 3, 0, 0, 0]
    let chunks: [(type: String, content: [UInt8])] = [
      ("IHDR", header), ("PLTE", colours), ("IDAT", pixels), ("IEND", []),
    ]
    var file = Data([0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A])
    for (type, content) in chunks {
      let checked: [UInt8] = Array(type.utf8) + content
      file += Self.bytes(of: UInt32(content.count))
      file += checked
      file += Self.bytes(of: Self.crc(of: checked))
    }
    return file
  }

  private var pixels: [UInt8] {
    var stream = RunDeflater()
    for band in bands where band.height > 0 {
      var row: [UInt8] = .init(repeating: 0, count: (width + 7) / 8)
      for column in band.marks.joined() { row[column / 8] |= 0x80 >> UInt8(column % 8) }
      // Each row starts with its filter: 0 is none, and 2 is the difference from the row above.
      for byte in [0] + row { stream.append(byte) }
      for _ in 1..<band.height {
        stream.append(2)
        stream.append(0, count: row.count)
      }
    }
    return stream.finish()
  }

  fileprivate static func bytes(of number: UInt32) -> [UInt8] { withUnsafeBytes(of: number.bigEndian, Array.init) }

  private static let crcTable: [UInt32] = (0..<256).map { (byte: UInt32) in
    (0..<8).reduce(byte) { (sum: UInt32, _: Int) in sum & 1 == 1 ? 0xEDB8_8320 ^ (sum >> 1) : sum >> 1 }
  }

  private static func crc(of bytes: [UInt8]) -> UInt32 {
    ~bytes.reduce(UInt32.max) { crcTable[Int(UInt8(truncatingIfNeeded: $0) ^ $1)] ^ ($0 >> 8) }
  }
}

/// A zlib stream (RFC 1950 and 1951) of one block with the fixed codes, which only shortens runs of one byte.
private struct RunDeflater {
  private static let adlerBase: Int = 65521

  private var output: [UInt8] = [0x78, 0x01]
  /// The block's header: it is the last, and has the fixed codes.
  private var bits: (value: Int, count: Int) = (0b011, 3)
  private var run: (byte: UInt8, count: Int) = (0, 0)
  private var adler: (low: Int, high: Int) = (1, 0)

  mutating func append(_ byte: UInt8, count: Int = 1) {
    if byte != run.byte { writeRun() }
    run = (byte, run.count + count)
  }

  mutating func finish() -> [UInt8] {
    writeRun()
    write(symbol: 256)
    write(0, count: 7)
    return output + TwoColourPNG.bytes(of: UInt32(adler.high << 16 | adler.low))
  }

  private mutating func writeRun() {
    let value = Int(run.byte)
    var left: Int = run.count
    adler.high = (adler.high + left * adler.low + value * (left * (left + 1) / 2)) % Self.adlerBase
    adler.low = (adler.low + left * value) % Self.adlerBase
    while left > 0 {
      let length: Int = left == run.count || left < 3 ? 1 : min(left, 258)
      if length == 1 { write(symbol: value) } else { writeRepeat(length) }
      left -= length
    }
    run.count = 0
  }

  private mutating func writeRepeat(_ length: Int) {
    let excess: Int = length - 3
    let extra: Int = length == 258 ? 0 : max(0, Int.bitWidth - excess.leadingZeroBitCount - 3)
    write(symbol: length == 258 ? 285 : 257 + 4 * extra + (excess >> extra))
    write(excess & ((1 << extra) - 1), count: extra)
    // The distance is always 1.
    write(0, count: 5)
  }

  private mutating func write(symbol: Int) {
    let (code, length): (Int, Int) =
      switch symbol {
      case ..<144: (0x30 + symbol, 8)
      case ..<256: (0x190 + symbol - 144, 9)
      case ..<280: (symbol - 256, 7)
      default: (0xC0 + symbol - 280, 8)
      }
    write((0..<length).reduce(0) { (reversed: Int, bit: Int) in reversed << 1 | (code >> bit) & 1 }, count: length)
  }

  private mutating func write(_ value: Int, count: Int) {
    bits = (bits.value | value << bits.count, bits.count + count)
    while bits.count >= 8 {
      output.append(UInt8(truncatingIfNeeded: bits.value))
      bits = (bits.value >> 8, bits.count - 8)
    }
  }
}
