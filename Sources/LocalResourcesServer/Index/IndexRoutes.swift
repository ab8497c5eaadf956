import Foundation
import LocalResources

/// Answers `/~index`, and the thumbnails below it.
struct IndexRoutes {
  private static let imagePrefix: String = AddressBook.indexPath + "/image/"

  let gateway: ServerGateway
  let addresses: AddressBook

  private var roots: [FixtureRoot] { gateway.store.roots }

  func reply(at target: String) throws -> HTTPReply {
    let (path, query) = target.cut(at: "?")
    if path.hasPrefix(Self.imagePrefix) { return try image(at: String(path.dropFirst(Self.imagePrefix.count))) }
    let filter = query?.formFields.first { $0.name == "q" }?.value.trimmed ?? ""
    let nonce = UUID().uuidString
    let isUpdate = path == IndexPage.requestsPath
    let page = IndexPage(
      mode: gateway.service.mode, folders: roots.map(\.path), scenarios: gateway.store.scenarioNames,
      scenario: gateway.scenario, filter: filter,
      nonce: nonce, requests: RequestRow.recent(in: gateway), fixtures: isUpdate ? [] : try fixtures())
    let policy =
      "default-src 'none'; img-src 'self' data:; form-action 'self'; connect-src 'self'; "
      + "style-src 'nonce-\(nonce)'; script-src 'nonce-\(nonce)'"
    let headers: HTTPHeaders = ["Content-Type": "text/html; charset=utf-8", "Content-Security-Policy": policy]
    return HTTPReply(
      status: 200, headers: headers, body: .data(Data((isUpdate ? page.requestList : page.html).text.utf8)))
  }

  private func fixtures() throws -> [FixtureRow] {
    let inForce = gateway.store.scenarioRoots.map { $0.path + "/" }
    return try roots.enumerated().flatMap { number, root in
      try root.entries().map { entry in
        FixtureRow(
          entry,
          isInForce: (entry.scenario == nil && entry.test == nil) || inForce.contains(where: entry.file.path.hasPrefix),
          imagePrefix: Self.imagePrefix + "\(number)/", addresses: addresses)
      }
    }
  }

  /// Straight from the file: through the pipeline, a look at the page would move sequences on and fill the journal.
  /// - Parameter name: The number of a root, a slash, and a path in that root.
  private func image(at name: String) throws -> HTTPReply {
    let (number, rest) = name.cut(at: "/")
    let path = NameText.decoded(rest ?? "")
    let ext = NameText.splitExtension(path).ext?.lowercased()
    guard let index = number.wholeNumber, index < roots.count, FixturePath.staysInside(path),
      !path.pieces(separatedBy: "/").contains(where: { $0.utf8.first == .dot }),
      MediaType.kind(ofExtension: ext) == .image, let type = MediaType.type(forExtension: ext),
      let file = try? OpenFile(ifPresent: roots[index].path + "/" + path)
    else { return Refusal(404, "There is no such image. Load the index again.").reply }
    let headers: HTTPHeaders = ["Content-Type": type, "Content-Security-Policy": "sandbox"]
    return HTTPReply(status: 200, headers: headers, body: .file(file, 0..<file.size))
  }
}
