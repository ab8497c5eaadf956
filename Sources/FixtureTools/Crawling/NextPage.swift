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
  /// Why the first reply seems to be no page of a list at all.
  case unpaged(String)

  private static let containers: [[String]] = [
    [], ["links"], ["_links"], ["paging"], ["pagination"], ["meta"], ["page"], ["info"], ["meta", "pagination"],
    ["hydra:view"],
  ]
  private static let names: [String] = [
    "next", "next_url", "nextUrl", "next_page_url", "nextPageUrl", "next_page", "nextPage", "next_link", "nextLink",
    "next_href", "@odata.nextLink", "hydra:next",
  ]
  private static let nothings: [JSONTree] = [.null, .scalar("false"), JSONTree(string: "")]
  /// Many servers give a cursor on the last page too.
  private static let moreFlags: [String] = [
    "hasNextPage", "has_next_page", "has_more", "hasMore", "has_next", "hasNext",
  ]

  init(after body: Data, headers: HTTPHeaders, at address: KeyedURL, rule: NextPageRule?, isFirst: Bool) {
    let contentType = headers["Content-Type"]
    let format = LinkFormat(contentType: contentType, url: address.key.url, start: body)
    let linked = headers.withLinks.flatMap { HeaderLinks.find(in: $0.with(value: $0.linkValue)) }
    if rule == nil, let link = linked.first(where: { $0.role == .next }),
      let url = URL(link: link.text, at: address.url)
    {
      self = .url(url)
    } else if let json = try? JSONTree(body, name: "") {
      self =
        rule.map { Self.read(json, by: $0, at: address.url, isFirst: isFirst) }
        ?? Self.guess(in: json, at: address.url, isFirst: isFirst && !Self.pagesByLink(headers))
    } else if rule == nil, format == .xml {
      let feed = LinkedDocument(body, format: .xml, contentType: contentType, url: address.url, impliedLimit: 0)
      if let url = feed.found.links.first(where: { $0.role == .next }).flatMap(feed.url) {
        self = .url(url)
      } else if isFirst && feed.found.isUnknownKind && !Self.pagesByLink(headers) {
        self = .unpaged("it is no feed, and has no Link header with rel=\"next\"")
      } else {
        self = body.isEmpty ? .end : feed.found.gaps.first.map(Self.unknown) ?? .end
      }
    } else if isFirst || rule != nil || (format == .json && !body.isEmpty) {
      let reason = "it is not JSON, and has no Link header with rel=\"next\""
      self = isFirst && rule == nil ? .unpaged(reason) : .unknown(reason)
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
    let blanks = nothings + [.scalar("0"), .array([]), .object([])]
    if let name = ["errors", "error"].first(where: { !blanks.contains(json[$0] ?? .null) }) {
      return .unknown("it names no next page, and reports a failure in /\(name)")
    }
    var isBareMessage = false
    if case .object(let members) = json, json["message"]?.string != nil {
      isBareMessage = members.allSatisfy { if case .scalar = $0.value { true } else { false } }
    }
    let hasFailed = ["ok", "success"].contains { json[$0] == .scalar("false") }
    let hasNoData = json["data"] == JSONTree.null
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
    guard let value, !nothings.contains(value) else {
      return doubt(about: json, places: places) ?? .end
    }
    guard rule.parameter == nil else {
      return value.text.contains(Secrets.placeholder)
        ? .unknown("its cursor looks like a secret, and is blanked. List its name under \"keep\"") : .cursor(value)
    }
    return link(value, at: url).map(Self.url) ?? .unknown(cursorAdvice(rule.pointer))
  }

  private static func guess(in json: JSONTree, at url: URL, isFirst: Bool) -> NextPage {
    let pointers = containers.flatMap { steps in names.map { JSONPointer(steps: steps + [$0]) } }
    let fields: [(pointer: JSONPointer, value: JSONTree)] = pointers.compactMap { pointer in
      json[pointer].map { (pointer, $0) }
    }
    let related = ["links", "link"].flatMap { json[$0]?.elements ?? [] }
      .filter { ($0["rel"] ?? $0["relation"])?.string == "next" }
    if let found = (fields.map(\.value) + related).lazy.compactMap({ link($0, at: url) }).first { return .url(found) }
    if let cursor = fields.first(where: { !nothings.contains($0.value) }) {
      return .unknown(cursorAdvice(cursor.pointer))
    }
    let places = containers.compactMap { json[JSONPointer(steps: $0)] }
    if let doubt = doubt(about: json, places: places) { return doubt }
    return isFirst && fields.isEmpty ? .unpaged("it names no next page. If there is one, say where with --next") : .end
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

/// The pages of one listed URL so far, and where they end.
struct PageTrail {
  enum Step {
    case page(CrawlItem)
    case end
    case unpaged(String)
    /// There is a next page, which is not to be fetched.
    case leftOut(url: String, reason: String)
  }

  private var seen: Set<String> = []
  private var firstFormat: LinkFormat?

  /// Throws where the pages cannot go on, and may not have ended.
  mutating func step(after reply: LoadedReply, of item: CrawlItem, limit: Int, rules: KeyRules) throws -> Step {
    let rule = item.options.next
    if item.isListed { firstFormat = reply.format }
    let next: CrawlItem
    switch NextPage(
      after: reply.text ?? Data(), headers: reply.headers, at: reply.address, rule: rule, isFirst: item.isListed)
    {
    case .end:
      guard reply.size > 0, reply.format != firstFormat else { return .end }
      throw FixtureError("it is another kind of document than the first page. It may be an error or sign-in page")
    case .unpaged(let reason): return .unpaged(reason)
    case .unknown(let reason): throw FixtureError(reason)
    case .url(let url): next = CrawlItem(page: try KeyedURL(url, rules: rules), cursor: nil, after: reply, of: item)
    case .cursor(let cursor):
      let address = try item.listed.address.filling(rule?.parameter ?? "", with: cursor, rules: rules)
      next = CrawlItem(page: address, cursor: cursor, after: reply, of: item)
    }
    let id = next.address.id
    seen.formUnion([item.address.id, reply.address.id])
    guard !seen.contains(id) else {
      let isSecret = next.address.lacksSecret || (next.cursor != nil && id == item.listed.address.id)
      throw FixtureError(
        "they form a loop, back to \(id)"
          + (isSecret ? ". If the parameter that tells them apart is taken for a secret, list it under \"keep\"" : ""))
    }
    guard [item.listed.address, reply.address].contains(where: { $0.key.url.origin == next.address.key.url.origin })
    else {
      return .leftOut(url: id, reason: "the next page is on another origin")
    }
    return item.page < limit ? .page(next) : .leftOut(url: id, reason: "--pages was reached")
  }
}

extension KeyedURL {
  /// This request with a cursor in it: in a JSON or form body if there is one, and else in the query.
  func filling(_ parameter: String, with cursor: JSONTree, rules: KeyRules) throws -> KeyedURL {
    func filled(query: String?) -> String {
      let others = (query?.pieces(separatedBy: "&") ?? []).filter {
        !$0.isEmpty && NameText.decoded($0.cut(at: "=").head) != parameter
      }
      return (others + [parameter.asURLComponent + "=" + (cursor.string ?? cursor.text).asURLComponent]).joined(
        separator: "&")
    }
    guard var changed = payload, let body = changed.body, case .text(let text) = body,
      case let syntax = body.syntax(type: changed.contentType), syntax == .json || syntax == .form
    else {
      var template = URLTemplate(url.absoluteString)
      template.query = filled(query: template.query)
      return try KeyedURL(URL(typed: template.text), payload: payload, rules: rules)
    }
    changed.body = .text(
      syntax == .form ? filled(query: text) : try Self.filling(parameter, inJSON: text, with: cursor))
    return try KeyedURL(url, payload: changed, rules: rules)
  }

  /// A plain name is a variable of a GraphQL request, and a top-level field of any other.
  private static func filling(_ parameter: String, inJSON text: String, with cursor: JSONTree) throws -> String {
    var json = try JSONTree(Data(text.utf8), name: "its cursor cannot be filled in. In the body")
    let isGraphQL = json["variables"] != nil || json["query"]?.string.map(GraphQLDocument.onlyReads) == true
    var pointer = JSONPointer(steps: (isGraphQL ? ["variables"] : []) + [parameter])
    if parameter.hasPrefix("/") {
      pointer = try JSONPointer(parameter)
    } else if isGraphQL && json["variables"] ?? .null == .null {
      try json.set(.object([]), at: JSONPointer(steps: ["variables"]), mayAdd: true)
    }
    // What a server sends must never name one of the user's variables.
    try json.set(.scalar(cursor.text.replacingAll("${", with: "\\u0024{")), at: pointer, mayAdd: true)
    return json.text
  }
}
