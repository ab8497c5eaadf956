internal import CZlib
import Foundation

/// A picture for a URL that has none: a symmetric pattern on a plain ground, in colours that come from the URL.
package enum Placeholder {
  /// In pixels, for each side.
  static let sideLimit: Int = 8192
  private static let defaultSide: Int = 256
  private static let widthNames: [String] = ["w", "width"]
  private static let heightNames: [String] = ["h", "height"]
  private static let sideNames: [String] = ["s", "size"]
  private static let cells: Int = 5

  /// Whether a PNG is what the request wants, by its extension or else its `Accept`. Nil if neither says.
  package static func isWanted(by key: RequestKey) -> Bool? {
    guard key.method == "GET" || key.method == "HEAD" else { return false }
    let accepted = MediaType.ranges(inAccept: key.headers["Accept"] ?? "*/*")
    let takesImages = accepted.contains { $0 == "*/*" || ($0.hasPrefix("image/") && $0 != "image/svg+xml") }
    guard takesImages else { return false }
    let prefersJSON = !accepted[0].hasPrefix("image/") && accepted.contains { $0.contains("json") }
    guard !prefersJSON else { return false }
    if let type = MediaType.type(forExtension: key.url.fileExtension) {
      return type.hasPrefix("image/") && type != "image/svg+xml"
    }
    return accepted[0] == "*/*" ? nil : accepted[0].hasPrefix("image/")
  }

  package static func reply(for key: RequestKey) throws -> HTTPReply {
    guard isWanted(by: key) != false else {
      throw FixtureError(
        "\(key) does not ask for a picture, so a placeholder cannot answer it. Give it a stub or a file.")
    }
    // The key has lost its ignored parameters, and sizes are often among them.
    let (width, height) = size(in: key.fullURL ?? key.url)
    guard width <= sideLimit, height <= sideLimit else {
      throw FixtureError("\(key) asks for a side over \(sideLimit) pixels, too long for a placeholder. Give it a file.")
    }
    var url = (key.aliased ?? key).url
    url.query.removeAll { (widthNames + heightNames + sideNames).contains($0.name.lowercased()) }
    // A loopback server has another port in every run.
    let seed = Digest.spread(url.origin.host + url.path + "?" + QueryItem.text(of: url.query))
    var reply = HTTPReply(status: 200, headers: ["Content-Type": "image/png"])
    reply.replaceBody(with: try picture(width: width, height: height, seed: seed))
    return reply
  }

  private static func size(in url: NormalizedURL) -> (width: Int, height: Int) {
    func number(_ names: [String]) -> Int? {
      url.query.first { names.contains($0.name.lowercased()) }?.value?.wholeNumber.flatMap { $0 > 0 ? $0 : nil }
    }
    if let either = number(widthNames) ?? number(heightNames) { return (either, number(heightNames) ?? either) }
    for text in url.query.compactMap(\.value) + [url.leaf] + url.folders.reversed() {
      for word in NameText.decoded(text).lowercased().split(whereSeparator: { !$0.isLetter && !$0.isNumber }) {
        // Apple's artwork ends in `600x600bb`, but a random name may well look like that.
        let (left, right) = String(word).cut(at: "x")
        let digits: Substring = right?.prefix(while: \.isNumber) ?? ""
        guard let width = left.wholeNumber, let height = Int(digits), min(width, height) > 0 else { continue }
        let ending = right?.dropFirst(digits.count) ?? ""
        let isArtwork = ending.allSatisfy(\.isLetter) && max(width, height) <= sideLimit
        if ending.isEmpty || isArtwork { return (width, height) }
      }
    }
    let side = number(sideNames) ?? defaultSide
    return (side, side)
  }

  /// A PNG of one bit a pixel.
  private static func picture(width: Int, height: Int, seed: UInt64) throws -> Data {
    let cell = min(width, height) / (cells + 3)
    let left = (width - cell * cells) / 2
    let top = (height - cell * cells) / 2
    // A line's first byte names its filter, which is none.
    let ground = [UInt8](repeating: 0, count: 1 + (width + 7) / 8)
    var lines = Array(repeating: ground, count: top)
    for row in 0..<cells {
      var line = ground
      for column in 0..<cells {
        let bit = 32 + row * 3 + min(column, cells - 1 - column)
        let isCentre = row == 2 && column == 2
        guard isCentre || (seed >> bit) & 1 == 1 else { continue }
        for pixel in left + column * cell..<left + (column + 1) * cell { line[1 + pixel / 8] |= 0x80 >> (pixel % 8) }
      }
      lines += Array(repeating: line, count: cell)
    }
    lines += Array(repeating: ground, count: height - lines.count)
    let hue = Int((seed >> 48) % 360)
    var file = Data([0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A])
    file += chunk("IHDR", bigEndian(width) + bigEndian(height) + [1, 3, 0, 0, 0])
    file += chunk("PLTE", colour(hue: hue, from: 185, to: 235) + colour(hue: hue, from: 45, to: 150))
    file += chunk("IDAT", try deflated(lines.reduce(into: [], +=)))
    return file + chunk("IEND", [])
  }

  private static func chunk(_ type: String, _ content: [UInt8]) -> [UInt8] {
    let checked = Array(type.utf8) + content
    return bigEndian(content.count) + checked + bigEndian(Int(crc32(0, checked, uInt(checked.count))))
  }

  private static func bigEndian(_ number: Int) -> [UInt8] { withUnsafeBytes(of: UInt32(number).bigEndian, Array.init) }

  private static func deflated(_ bytes: [UInt8]) throws -> [UInt8] {
    var count = compressBound(uLong(bytes.count))
    var result = [UInt8](repeating: 0, count: Int(count))
    guard compress(&result, &count, bytes, uLong(bytes.count)) == Z_OK else {
      throw FixtureError(cannot: "make", "a placeholder", code: ENOMEM)
    }
    return Array(result[..<Int(count)])
  }

  /// In whole numbers, so that every machine agrees.
  private static func colour(hue: Int, from low: Int, to high: Int) -> [UInt8] {
    [0, 120, 240].map { (peak: Int) in
      let distance = min(abs(hue - peak), 360 - abs(hue - peak))
      return UInt8(low + (high - low) * max(0, min(60, 120 - distance)) / 60)
    }
  }
}
