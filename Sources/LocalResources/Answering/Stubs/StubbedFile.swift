import Foundation

/// What a stub adds to the file that it names.
struct StubbedFile: Sendable {
  let path: String
  var status: Int?
  var headers: HTTPHeaders = .init()
  var fault: Fault?
  /// The values of the pattern's `:name` segments, for a template.
  var parameters: [String: String] = [:]

  func override(status: inout Int?, headers: inout HTTPHeaders) {
    status = self.status ?? status
    headers.replace(with: self.headers)
  }

  func overriding(_ original: HTTPReply) -> HTTPReply {
    var reply: HTTPReply = original
    reply.status = status ?? reply.status
    reply.headers.replace(with: headers)
    return reply
  }
}
