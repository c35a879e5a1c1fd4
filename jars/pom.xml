<?xml version="1.0" encoding="UTF-8"?>
<!-- The jars of the DL4J backend. After a change here, run `python jars/pin.py`. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>gates</groupId>
  <artifactId>gates-jars</artifactId>
  <version>0</version>
  <packaging>pom</packaging>

  <properties>
    <dl4j.version>1.0.0-M2.1</dl4j.version>
    <javacpp.version>1.5.7</javacpp.version>
    <!-- pin.py sets each platform in turn. -->
    <javacpp.platform>linux-x86_64</javacpp.platform>
  </properties>

  <!-- deeplearning4j-core and the -platform artifacts bring far more, and nothing that we use. -->
  <dependencies>
    <dependency>
      <groupId>org.deeplearning4j</groupId>
      <artifactId>deeplearning4j-nn</artifactId>
      <version>${dl4j.version}</version>
    </dependency>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-native</artifactId>
      <version>${dl4j.version}</version>
    </dependency>
    <dependency>
      <groupId>org.nd4j</groupId>
      <artifactId>nd4j-native</artifactId>
      <version>${dl4j.version}</version>
      <classifier>${javacpp.platform}</classifier>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>openblas</artifactId>
      <version>0.3.19-${javacpp.version}</version>
      <classifier>${javacpp.platform}</classifier>
    </dependency>
    <dependency>
      <groupId>org.bytedeco</groupId>
      <artifactId>javacpp</artifactId>
      <version>${javacpp.version}</version>
      <classifier>${javacpp.platform}</classifier>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
      </plugin>
    </plugins>
  </build>
</project>
