import Foundation
import LocalResourcesCore
import LocalResourcesLinks

/// What a page of a list says about the one after it.
enum NextPage {
  case url(URL)
  /// The listed request again, with this filled in.
  case cursor(JSONTree)
  case end
  /// Why it cannot be told.
  case unknown(String)

  private static let containers: [[String]] = [
    [], ["links"], ["_links"], ["paging"], ["pagination"], ["meta"], ["page"], ["info"], ["meta", "pagination"],
    ["hydra:view"],
  ]
  private static let names: [String] = [
    "next", "next_url", "nextUrl", "next_page_url", "nextPageUrl", "next_page", "nextPage", "next_link", "nextLink",
    "next_href", "@odata.nextLink", "hydra:next",
  ]
  /// Many servers give a cursor on the last page too.
  private static let moreFlags: [String] = [
    "hasNextPage", "has_next_page", "has_more", "hasMore", "has_next", "hasNext",
  ]

  init(after body: Data, headers: HTTPHeaders, at address: KeyedURL, rule: NextPageRule?, isFirst: Bool) {
    let contentType: String? = headers["Content-Type"]
    let format = LinkFormat(contentType: contentType, url: address.key.url, start: body)
    let linked: [Link] = headers.withLinks.flatMap { HeaderLinks.find(in: $0.with(value: $0.linkValue)) }
    if rule == nil, let link = linked.first(where: { $0.role == .next }),
      let url = URL(link: link.text, at: address.url)
    {
      self = .url(url)
    } else if let json = try? JSONTree(body, name: "") {
      self =
        rule.map { Self.read(json, by: $0, at: address.url, isFirst: isFirst) }
        ?? Self.guess(in: json, at: address.url, isFirst: isFirst && !Self.pagesByLink(headers))
    } else if rule == nil, format == .xml {
      let feed = LinkedDocument(body, format: .xml, contentType: contentType, url: address.url, findsImplied: false)
      if let url = feed.found.links.first(where: { $0.role == .next }).flatMap(feed.url) {
        self = .url(url)
      } else if isFirst && feed.found.isUnknownKind && !Self.pagesByLink(headers) {
        self = .unknown("it is no feed, and has no Link header with rel=\"next\"")
      } else {
        self = body.isEmpty ? .end : feed.found.gaps.first.map(Self.unknown) ?? .end
      }
    } else if isFirst || rule != nil || (format == .json && !body.isEmpty) {
      self = .unknown("it is not JSON, and has no Link header with rel=\"next\"")
    } else {
      self = .end
    }
  }

  /// Whether its `Link` header is about pages, and so would name a next one.
  private static func pagesByLink(_ headers: HTTPHeaders) -> Bool {
    headers.values("Link").contains { value in
      let pattern = #"rel\s*=\s*"?[a-z ]{0,40}\b(first|last|prev|previous)\b"#
      return value.lowercased().range(of: pattern, options: .regularExpression) != nil
    }
  }

  /// Why a reply that names no next page may not be the last.
  /// - Parameter places: The objects in which it could say that there is more.
  private static func doubt(about json: JSONTree, places: [JSONTree]) -> NextPage? {
    if let flag = moreFlags.first(where: { flag in places.contains { $0[flag] == .scalar("true") } }) {
      return .unknown("its \(flag) is true, but it names no next page. Say where that is with --next")
    }
    let blanks: [JSONTree] = [.null, .scalar("false"), .scalar("0"), JSONTree(string: ""), .array([]), .object([])]
    if let name = ["errors", "error"].first(where: { !blanks.contains(json[$0] ?? .null) }) {
      return .unknown("it names no next page, and reports a failure in /\(name)")
    }
    var isBareMessage = false
    if case .object(let members) = json, json["message"]?.string != nil {
      isBareMessage = members.allSatisfy { if case .scalar = $0.value { true } else { false } }
    }
    let hasFailed: Bool = ["ok", "success"].contains { json[$0] == .scalar("false") }
    let hasNoData: Bool = json["data"] == JSONTree.null
    return isBareMessage || hasFailed || hasNoData ? .unknown("it looks like a failure, and not like a page") : nil
  }

  private static func read(_ json: JSONTree, by rule: NextPageRule, at url: URL, isFirst: Bool) -> NextPage {
    var value: JSONTree? = json
    var places: [JSONTree] = []
    for step in rule.pointer.steps {
      if let value { places.append(value) }
      if moreFlags.contains(where: { value?[$0] == .scalar("false") }) { return .end }
      if step == "-", case .array(let elements) = value {
        value = elements.last ?? .null
      } else if value != .null {
        value = value?[step]
      }
    }
    if value == nil && isFirst { return .unknown("it has nothing at \(rule.pointer), where --next points") }
    guard let value, ![.null, .scalar("false"), JSONTree(string: "")].contains(value) else {
      return doubt(about: json, places: places) ?? .end
    }
    guard rule.parameter == nil else {
      return value.text.contains(Secrets.placeholder)
        ? .unknown("its cursor looks like a secret, and is blanked. List its name under \"keep\"") : .cursor(value)
    }
    return link(value, at: url).map(Self.url) ?? .unknown(cursorAdvice(rule.pointer))
  }

  private static func guess(in json: JSONTree, at url: URL, isFirst: Bool) -> NextPage {
    let pointers: [JSONPointer] = containers.flatMap { steps in names.map { JSONPointer(steps: steps + [$0]) } }
    let fields: [(pointer: JSONPointer, value: JSONTree)] = pointers.compactMap { pointer in
      json[pointer].map { (pointer, $0) }
    }
    let related: [JSONTree] = ["links", "link"].flatMap { name -> [JSONTree] in
      if case .array(let links) = json[name] {
        links.filter { ($0["rel"] ?? $0["relation"])?.string == "next" }
      } else {
        []
      }
    }
    if let found = (fields.map(\.value) + related).lazy.compactMap({ link($0, at: url) }).first { return .url(found) }
    if let cursor = fields.first(where: { ![.null, .scalar("false"), JSONTree(string: "")].contains($0.value) }) {
      return .unknown(cursorAdvice(cursor.pointer))
    }
    let places: [JSONTree] = containers.compactMap { json[JSONPointer(steps: $0)] }
    if let doubt = doubt(about: json, places: places) { return doubt }
    return isFirst && fields.isEmpty ? .unknown("it names no next page. If there is one, say where with --next") : .end
  }

  private static func link(_ value: JSONTree, at url: URL) -> URL? {
    guard let text = (value["href"] ?? value["url"] ?? value).string,
      ["http://", "https://", "/", "./", "../"].contains(where: text.hasPrefix) || text.contains("?")
    else { return nil }
    return URL(link: text, at: url)
  }

  private static func cursorAdvice(_ pointer: JSONPointer) -> String {
    "its \(pointer) is no URL. If it is a cursor, name the parameter that it fills: --next '\(pointer)=NAME'"
  }
}
