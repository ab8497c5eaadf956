// swift-tools-version: 6.0
import PackageDescription

let package: Package = Package(
  name: "LocalResources",
  platforms: [.macOS(.v13), .iOS(.v16), .tvOS(.v16), .visionOS(.v1)],
  products: [
    .executable(name: "fixture-fetch", targets: ["fixture-fetch"]),
    .library(name: "LocalResources", targets: ["LocalResources"])
  ],
  targets: [
    // The library
    .systemLibrary(name: "CCurl", providers: [.apt(["libcurl4-openssl-dev"])]),
    .target(
      name: "LocalResources", dependencies: [.target(name: "CCurl", condition: .when(platforms: [.linux, .macOS]))]),
    .target(name: "TestSupport", dependencies: ["LocalResources"], path: "Tests/TestSupport"),
    .testTarget(name: "LocalResourcesTests", dependencies: ["LocalResources", "TestSupport"]),

    // The command
    .systemLibrary(name: "CCrypto", providers: [.apt(["libssl-dev"])]),
    .target(
      name: "FixtureTools",
      dependencies: ["LocalResources", .target(name: "CCrypto", condition: .when(platforms: [.linux]))]),
    .executableTarget(name: "fixture-fetch", dependencies: ["FixtureTools", "LocalResources"]),
    .testTarget(name: "CommandTests", dependencies: ["FixtureTools", "TestSupport", "fixture-fetch"]),

    // The server
  ]
)
