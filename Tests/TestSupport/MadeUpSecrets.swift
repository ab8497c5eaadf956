import Foundation

/// Credentials of many shapes. They are put together at run time, so that no scanner finds one in the repository.
package struct MadeUpSecrets {
  private static let capitals = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
  private static let mixed = capitals + capitals.lowercased() + "0123456789"

  private var random: SeededGenerator

  package init(seed: UInt64) { random = SeededGenerator(seed: seed) }

  package mutating func opaque(_ count: Int = 32, from characters: String = mixed) -> String {
    String((0..<count).compactMap { _ in characters.randomElement(using: &random) })
  }

  /// The whole credential, and the part of it that must never be stored.
  package mutating func shapes() -> [(text: String, core: String)] {
    let claims = [#"{"alg":"HS256","typ":"JWT"}"#, #"{"sub":"1234567890"}"#].map {
      Data($0.utf8).base64EncodedString().filter { $0 != "=" } + "."
    }
    let key = "PRIVATE " + "KEY-----"
    let parts: [(String, Int, String)] = [
      ("gh" + "p_", 36, ""), ("gh" + "o_", 36, ""), ("github" + "_pat_", 82, ""), ("gl" + "pat-", 20, ""),
      ("sk_" + "live_", 24, ""),
      ("xo" + "xb-1234567890-1234567890123-", 24, ""), ("AI" + "za", 35, ""), ("np" + "m_", 36, ""),
      ("sk-" + "proj-", 48, ""),
      ("h" + "f_", 34, ""), ("S" + "G.\(opaque(22)).", 43, ""), ("ya" + "29.", 60, ""), ("shp" + "at_", 32, ""),
      (claims.joined(), 43, ""),
      ("-----BEGIN RSA \(key)\\n", 128, "\\n-----END RSA \(key)"),
      ("https://hooks.slack" + ".com/services/T01234567/B01234567/", 24, ""),
      ("https://discord.com/api/web" + "hooks/123456789012345678/", 68, ""),
      ("https://api.telegram.org/bot123456789" + ":AA", 33, "/getMe"),
    ]
    let hex = opaque(32, from: "0123456789abcdef")
    let amazons = opaque(16, from: Self.capitals + "234567")
    return parts.map { prefix, count, suffix in
      let core = opaque(count)
      return (prefix + core + suffix, core)
    } + [("AK" + "IA" + amazons, amazons), ("SK" + hex, hex), (hex + "-us12", hex)]
  }
}
