pluginManagement {
    repositories { mavenCentral() }
}

rootProject.name = "shop"
