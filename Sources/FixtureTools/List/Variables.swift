import Foundation
import LocalResourcesCore

/// `${NAME}` in a URL or a header of the list.
enum Variables {
  static func occur(in text: String) -> Bool { strstr(text, "${") != nil }

  static func expand(_ text: String, value: (String) throws -> String) throws -> String {
    guard occur(in: text) else { return text }
    let parts: [String] = text.components(separatedBy: "${")
    return try parts.dropFirst().reduce(into: parts[0]) { result, part in
      let (name, rest): (String, String?) = part.cut(at: "}")
      guard let rest, !name.isEmpty, name.utf8.allSatisfy({ $0.isLetterOrDigit || $0 == .underscore }) else {
        throw UsageError("A variable is written ${NAME}, with letters, digits and _ only.")
      }
      result += try value(name) + rest
    }
  }

  static func blanked(_ text: String) throws -> String { try expand(text) { _ in Secrets.placeholder } }
}

/// A URL's text, cut at the parts that can hold secrets. Foundation would not parse one with variables in it.
struct URLTemplate {
  private let scheme: String
  var user: String?
  /// The host and the path.
  var location: String
  var query: String?

  init(_ text: String) {
    let (start, query): (String, String?) = text.cut(at: "#").head.cut(at: "?")
    let parts: [String] = start.pieces(separatedBy: "/", limit: 4)
    self.query = query
    guard parts.count > 2, let at = parts[2].lastIndex(of: "@") else {
      scheme = ""
      location = start
      return
    }
    scheme = parts[0] + "/" + parts[1] + "/"
    user = String(parts[2][..<at])
    location = ([String(parts[2][at...].dropFirst())] + parts.dropFirst(3)).joined(separator: "/")
  }

  var text: String { scheme + (user.map { $0 + "@" } ?? "") + location + (query.map { "?" + $0 } ?? "") }

  var withoutUser: String { scheme + location + (query.map { "?" + $0 } ?? "") }
}

extension ListEntry {
  /// The entry as it may be written down: each credential gives way to a variable, whose value is kept in memory.
  /// The host is part of the name, so that one server's credential is never sent to another.
  /// - Parameter given: The values given so far in this run, by variable. Another value gets another name.
  func concealing(_ rules: Secrets, host: String, given: inout [String: String]) throws -> ListEntry {
    var entry: ListEntry = self
    let place: String = rules.redact(link: URLTemplate(url.trimmed).location)
    func hide(_ value: String, as label: String, suffix: String = "") -> String {
      let spelled: [UInt8] = (label + "_" + host + suffix).uppercased().utf8.map {
        $0.isLetterOrDigit ? $0 : .underscore
      }
      var name: String = (spelled.first?.isDigit == true ? "_" : "") + String(decoding: spelled, as: UTF8.self)
      guard value != Secrets.placeholder else { return "${\(name)}" }
      if given[name] != nil && given[name] != value {
        name += "_" + ContentHash.of(Data(place.utf8)).prefix(8).uppercased()
      }
      while given[name] != nil && given[name] != value { name += "_" }
      entry.secrets[name] = value
      given[name] = value
      return "${\(name)}"
    }
    var template = URLTemplate(url.trimmed)
    if let user = template.user, !Variables.occur(in: user.cut(at: ":").tail ?? user) {
      template.user = hide(user, as: "login")
    }
    template.location = rules.replacingShapes(in: template.location) { hide($0, as: "secret") }
    if let items = template.query?.pieces(separatedBy: "&").map({ $0.cut(at: "=") }) {
      let isSigned: Bool = items.contains { rules.isSignature($0.head) }
      // A signature is good for one URL only.
      let suffix: String = isSigned ? "_" + ContentHash.of(Data(place.utf8)).prefix(8) : ""
      template.query = items.map { name, value in
        guard let value else { return name }
        let isSecret: Bool = rules.isSecret(parameter: name, value: value, inSignedURL: isSigned)
        return name + "="
          + (isSecret && !value.isEmpty && !Variables.occur(in: value)
            ? hide(value, as: name, suffix: suffix)
            : rules.isKept(name) || rules.withWildcards(value).text != Wildcard.secret || Variables.occur(in: value)
              ? value : hide(value, as: name))
      }
      .joined(separator: "&")
    }
    entry.url = template.text.unicodeScalars.map { scalar in
      guard URLList.isBlank(scalar) else { return String(scalar) }
      return String(scalar).addingPercentEncoding(withAllowedCharacters: .alphanumerics) ?? ""
    }
    .joined()
    entry.options.headers = try options.headers.map { field in
      let blank = HTTPHeaders.Field(field.name, try Variables.blanked(field.value))
      let isSafe: Bool = Variables.occur(in: field.value) && !field.name.equalsIgnoringCase("Cookie")
      guard !isSafe, rules.redact(blank) != blank else { return field }
      let (scheme, credential): (String, String?) = field.value.cut(at: " ")
      guard field.name.equalsIgnoringCase("Authorization"), let credential else {
        return HTTPHeaders.Field(field.name, hide(field.value, as: field.name))
      }
      return HTTPHeaders.Field(field.name, scheme + " " + hide(credential, as: field.name))
    }
    for (name, value) in entry.secrets.sorted(by: { $0.key < $1.key }) where value.utf8.count >= 12 {
      entry.url = entry.url.replacingOccurrences(of: value, with: "${\(name)}")
    }
    return entry
  }
}
