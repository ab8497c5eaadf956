import Foundation

#if canImport(FoundationNetworking)
  import FoundationNetworking
#endif

struct ServerError: Error {
  let status: Int
}

/// A returning side effect.
struct Fetch: SideEffect {
  let url: URL

  func sideEffect(_ store: Store) async throws -> (data: Data, type: String) {
    let (data, response): (Data, URLResponse) = try await store.dependencies.session.data(from: url)
    if let status = (response as? HTTPURLResponse)?.statusCode, status != 200 { throw ServerError(status: status) }
    return (data, response.mimeType ?? "unknown")
  }
}

/// Loads the next page and then its images. After a failure, dispatching it again is the retry.
package struct LoadNextPage: SideEffect {
  package init() {}

  package func sideEffect(_ store: Store) async {
    guard let url = await store.state.nextPage else { return }
    await store.dispatch(SetPhase(phase: .loading))
    do {
      let page: Page = try await JSONDecoder().decode(Page.self, from: store.dispatch(Fetch(url: url)).value.data)
      await store.dispatch(AppendPage(page: page))
      for (photo, loading) in page.photos.map({ ($0, store.dispatch(Fetch(url: $0.image))) }) {
        let picture: Picture? = (try? await loading.value).map { Picture(type: $0.type, bytes: $0.data.count) }
        await store.dispatch(SetPicture(url: photo.image, picture: picture))
      }
    } catch let error as URLError where error.code == .notConnectedToInternet {
      await store.dispatch(SetPhase(phase: .offline))
    } catch let error as ServerError {
      await store.dispatch(SetPhase(phase: .failed("The server said \(error.status).")))
    } catch {
      await store.dispatch(SetPhase(phase: .failed("The photos could not be loaded.")))
    }
  }
}

/// Loads one photo's details, and then its large image.
package struct OpenPhoto: SideEffect {
  private let id: Int

  package init(id: Int) { self.id = id }

  package func sideEffect(_ store: Store) async throws {
    guard let url = URL(string: "https://api.example.com/photos/\(id)") else { return }
    let decoder = JSONDecoder()
    decoder.dateDecodingStrategy = .iso8601
    let details: Details = try await decoder.decode(Details.self, from: store.dispatch(Fetch(url: url)).value.data)
    await store.dispatch(SetDetails(details: details))
    let (data, type): (Data, String) = try await store.dispatch(Fetch(url: details.image)).value
    await store.dispatch(SetPicture(url: details.image, picture: Picture(type: type, bytes: data.count)))
  }
}
