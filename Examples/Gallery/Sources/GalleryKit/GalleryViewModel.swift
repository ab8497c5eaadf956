import Foundation

/// What the screen shows, worked out from the state alone.
package struct GalleryViewModel {
  private let rows: [String]
  private let footer: String

  package init(state: GalleryState) {
    func row(_ title: String, image url: URL) -> String {
      let image: String =
        switch state.pictures[url] {
        case .none: "loading"
        case .some(.none): "no image"
        case .some(.some(let picture)): picture.type + (state.details == nil ? ", \(picture.bytes) bytes" : "")
        }
      return title.padding(toLength: 12, withPad: " ", startingAt: 0) + image
    }
    if let details = state.details {
      rows = [row(details.title, image: details.image), "Taken " + details.taken.formatted(.iso8601)]
      footer = details.isLiked ? "You like this. [Back]" : "[Like] [Back]"
      return
    }
    rows = (state.description.map { [$0] } ?? []) + state.photos.map { row($0.title, image: $0.image) }
    footer =
      switch state.phase {
      case .ready: state.nextPage == nil ? "That is all." : "[Load more]"
      case .loading: "Loading..."
      case .offline: "You are offline. [Retry]"
      case .failed(let reason): reason + " [Retry]"
      }
  }

  package var text: String {
    let rule: String = "+" + String(repeating: "-", count: 42) + "+"
    let boxed: (String) -> String = { "| " + $0.padding(toLength: 40, withPad: " ", startingAt: 0) + " |" }
    return ([rule, boxed("Gallery"), rule] + (rows + [footer]).map(boxed) + [rule, ""]).joined(separator: "\n")
  }
}
