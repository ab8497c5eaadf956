import Foundation

/// A change to the JSON of a reply.
package struct ReplyPatch: Sendable {
  /// What to call it in an error.
  let name: String
  package var status: Int?
  package var headers: HTTPHeaders = .init()
  private let change: @Sendable (inout JSONTree) throws -> Void

  package init(name: String, change: @escaping @Sendable (inout JSONTree) throws -> Void) {
    self.name = name
    self.change = change
  }

  /// A reply that is no success stays as it is where the patch does not fit, so that a 401 can still lead to a retry.
  /// - Parameter source: The file that the reply is from, if it is from one.
  package func apply(to original: HTTPReply, from source: String? = nil) throws -> HTTPReply {
    guard original.redirectLocation == nil else { return original }
    var tree: JSONTree
    do {
      tree = try JSONTree(original.body.stored(), name: "its body")
      try change(&tree)
    } catch let error as FixtureError {
      guard original.status < 300 || status != nil else { return original }
      throw FixtureError("\(name) cannot be applied to \(Wording.printable(source ?? "the reply")): \(error)")
    }
    var reply = original
    reply.status = status ?? reply.status
    reply.headers["Last-Modified"] = nil
    reply.replaceBody(with: Data(tree.text.utf8))
    reply.headers.replace(with: headers)
    return reply
  }
}

extension HTTPReply {
  /// With a tag of its own, so that no client is told that a body it has never seen is "not modified".
  package mutating func replaceBody(with data: Data) {
    body = .data(data)
    fileTag = nil
    headers["ETag"] = status == 200 ? "\"\(Digest.of(data))\"" : nil
    if headers["Content-Length"] != nil { headers["Content-Length"] = String(data.count) }
  }
}
