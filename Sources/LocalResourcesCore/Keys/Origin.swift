import Foundation

/// Scheme, host and port, and the top-level folder that stands for them.
package struct Origin: Hashable, Sendable, CustomStringConvertible {
  package let isSecure: Bool
  /// Lower case and canonical; an IPv6 address keeps its brackets and colons.
  package let host: String
  package let port: Int

  /// Endings that make a dotted folder something other than a host.
  private static let reservedEndings: Set<String> = [
    "lproj", "bundle", "resources", "xcassets", "framework", "txt", "lock", "json",
  ]

  init?(isSecure: Bool, host: String, port: Int?) {
    let port = port ?? (isSecure ? 443 : 80)
    guard !host.isEmpty, port <= 65535 else { return nil }
    self.isSecure = isSecure
    self.port = port
    if host.utf8.first == .openBracket, host.utf8.last == .closeBracket {
      let address = Self.folded(String(decoding: host.utf8.dropFirst().dropLast(), as: UTF8.self))
      self.host = "[" + address.replacingAll("%3A", with: ":") + "]"
    } else {
      self.host = Self.folded(host)
    }
  }

  /// - Parameter authority: `host` or `host:port`, with no user.
  package init?(isSecure: Bool, authority: String) {
    let colon: Int? = authority.withCString { start in
      guard let colon = strrchr(start, .colon), strchr(colon, .closeBracket) == nil else { return nil }
      return UnsafePointer(colon) - start
    }
    guard let colon else {
      self.init(isSecure: isSecure, host: authority, port: nil)
      return
    }
    let (host, digits) = authority.withCString {
      (String(bytes: $0, count: colon), String(cString: $0 + colon + 1))
    }
    guard digits.isEmpty || digits.wholeNumber != nil else { return nil }
    self.init(isSecure: isSecure, host: host, port: Int(digits))
  }

  package init?(_ url: URL) {
    guard let origin = NormalizedURL(url)?.origin else { return nil }
    self = origin
  }

  /// Nil for a folder of loose files.
  package init?(folderName: String) {
    let (name, suffix) = folderName.cut(at: "~")
    guard let suffix = suffix?.lowercased() else {
      self.init(isSecure: true, host: name, port: nil)
      guard hasBareName else { return nil }
      return
    }
    let isSecure = suffix.hasPrefix("https")
    let digits = isSecure ? String(suffix.dropFirst(5)) : suffix
    guard digits.wholeNumber != nil || (isSecure && digits.isEmpty) else { return nil }
    self.init(isSecure: isSecure, host: name, port: Int(digits))
  }

  package var folderName: String {
    let name = NameText.spelled(host.pieces(separatedBy: ":").joined(separator: "%3A"))
    guard isSecure else { return "\(name)~\(port)" }
    guard port == 443 else { return "\(name)~https\(port)" }
    // Finder and Xcode treat a folder named *.app as a program.
    return hasBareName && !host.hasSuffix(".app") ? name : name + "~https"
  }

  /// `https://example.com`, with the port only where it is not the default.
  package var description: String {
    (isSecure ? "https://" : "http://") + host + (port == (isSecure ? 443 : 80) ? "" : ":\(port)")
  }

  /// - Parameter glob: A host, or a host and a port, in lower case.
  func matches(glob: String) -> Bool { host.matches(glob: glob) || "\(host):\(port)".matches(glob: glob) }

  /// Where plain http on the default port would be sent by a redirect to https.
  var upgraded: Origin? { !isSecure && port == 80 ? Origin(isSecure: true, host: host, port: 443) : nil }

  private var hasBareName: Bool {
    if host == "localhost" { return true }
    let labels = host.pieces(separatedBy: ".")
    let isPlain = host.consists(of: "abcdefghijklmnopqrstuvwxyz0123456789.-_") && !labels.contains("")
    guard isPlain, labels.count > 1, let last = labels.last else { return false }
    if labels.count == 4 && labels.allSatisfy({ ($0.wholeNumber ?? 256) < 256 }) { return true }
    return last.utf8.count >= 2 && last.utf8.first?.isLetter == true && !Self.reservedEndings.contains(last)
  }

  private static func folded(_ host: String) -> String {
    if host.consists(of: "abcdefghijklmnopqrstuvwxyz0123456789.-") { return host }
    // The second pass puts the digits of escapes back in upper case.
    return NameText.canonical(NameText.canonical(host).lowercased())
  }
}
