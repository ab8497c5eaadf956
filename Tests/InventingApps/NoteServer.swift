import Foundation
import LocalResources
import TestSupport

/// The server that the apps record from. On replay a new one says what each reply should be.
final class NoteServer: Sendable {
  private let notes = Synchronized<[(id: String, title: String)]>([])

  @Sendable func respond(to request: HTTPRequest) -> HTTPReply {
    let body = try? JSONTree(request.body, name: "")
    let path = request.url.path.pieces(separatedBy: "/")
    let json: String = notes.withLock { notes in
      switch (request.method, path[1]) {
      case ("POST", "notes"):
        notes.append((body?["id"]?.string?.lowercased() ?? "", body?["title"]?.string ?? ""))
        return request.body.text
      case ("POST", "rpc"):
        return #"{"jsonrpc":"2.0","id":\#(body?["id"]?.text ?? ""),"result":\#(body?["method"]?.text ?? "")}"#
      case ("GET", "notes") where path.count == 2:
        return "\(notes.sorted { $0.title < $1.title }.map { $0.title + " " + $0.id })"
      case ("GET", "notes"): return "\(notes.filter { $0.id == path[2].lowercased() }.map { $0.title + " " + $0.id })"
      default: return "\([request.url.path, request.body.text] + (request.url.query ?? "").formFields.map(\.value))"
      }
    }
    return HTTPReply(json, type: "application/json", headers: ["Content-Location": request.url.path])
  }
}
