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
    let accepted: [String] = MediaType.ranges(inAccept: key.headers["Accept"] ?? "*/*")
    let takesImages: Bool = accepted.contains { $0 == "*/*" || ($0.hasPrefix("image/") && $0 != "image/svg+xml") }
    guard takesImages, accepted[0].hasPrefix("image/") || !accepted.contains(where: { $0.contains("json") }) else {
      return false
    }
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
    let (width, height): (Int, Int) = size(in: key.fullURL ?? key.url)
    guard width <= sideLimit, height <= sideLimit else {
      throw FixtureError("\(key) asks for a side over \(sideLimit) pixels, too long for a placeholder. Give it a file.")
    }
    var url: NormalizedURL = (key.aliased ?? key).url
    url.query.removeAll { (widthNames + heightNames + sideNames).contains($0.name.lowercased()) }
    // A loopback server has another port in every run.
    let seed: UInt64 = Digest.spread(url.origin.host + url.path + "?" + QueryItem.text(of: url.query))
    var reply = HTTPReply(status: 200, headers: ["Content-Type": "image/png"])
    reply.replaceBody(with: picture(width: width, height: height, seed: seed).encoded)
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
        let (left, right): (String, String?) = String(word).cut(at: "x")
        let digits: Substring = right?.prefix(while: \.isNumber) ?? ""
        if let width = left.wholeNumber, let height = Int(digits), width > 0, height > 0,
          let rest = right?.dropFirst(digits.count),
          rest.isEmpty || (rest.allSatisfy(\.isLetter) && max(width, height) <= sideLimit)
        {
          return (width, height)
        }
      }
    }
    let side: Int = number(sideNames) ?? defaultSide
    return (side, side)
  }

  private static func picture(width: Int, height: Int, seed: UInt64) -> TwoColourPNG {
    let hue = Int((seed >> 48) % 360)
    let cell: Int = min(width, height) / (cells + 3)
    let left: Int = (width - cell * cells) / 2
    let top: Int = (height - cell * cells) / 2
    var bands: [TwoColourPNG.Band] = [(top, [])]
    for row in 0..<cells {
      let marks: [Range<Int>] = (0..<cells).compactMap { column in
        let bit: Int = row * 3 + min(column, cells - 1 - column)
        let isMarked: Bool = (seed >> (32 + bit)) & 1 == 1 || (row == 2 && column == 2)
        return isMarked ? left + column * cell..<left + (column + 1) * cell : nil
      }
      bands.append((cell, marks))
    }
    bands.append((height - top - cell * cells, []))
    return TwoColourPNG(
      width: width, bands: bands, colours: colour(hue: hue, from: 185, to: 235) + colour(hue: hue, from: 45, to: 150))
  }

  /// In whole numbers, so that every machine agrees.
  private static func colour(hue: Int, from low: Int, to high: Int) -> [UInt8] {
    [0, 120, 240].map { (peak: Int) in
      let distance: Int = min(abs(hue - peak), 360 - abs(hue - peak))
      return UInt8(low + (high - low) * max(0, min(60, 120 - distance)) / 60)
    }
  }
}
