// A tour of the Gates service. Its argument is the server's HOST:PORT.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	pb "example/build/gates/v1"
)

const name = "go-xor"

var xor = &pb.Table{Source: &pb.Table_Text{Text: "xor"}}

func main() {
	address := "127.0.0.1:50051"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	connection, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	defer connection.Close()

	gates := pb.NewGatesServiceClient(connection)
	for _, scenario := range []func(context.Context, pb.GatesServiceClient) error{
		train, streamProgress, predict, badRequest, deadline,
	} {
		if err := scenario(context.Background(), gates); err != nil {
			log.Fatal(err)
		}
	}
}

func train(ctx context.Context, gates pb.GatesServiceClient) error {
	answer, err := gates.Train(ctx, &pb.TrainRequest{Name: name, Table: xor})
	if err != nil {
		return err
	}
	fmt.Printf("train: version %d, exact %t\n", answer.Model.GetVersion(), answer.Model.GetExact())
	return nil
}

func streamProgress(ctx context.Context, gates pb.GatesServiceClient) error {
	request := &pb.TrainRequest{Name: name, Table: xor}
	events, err := gates.TrainStream(ctx, &pb.TrainStreamRequest{Request: request})
	if err != nil {
		return err
	}
	for {
		event, err := events.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case event.GetModel() != nil:
			fmt.Println("stream: version", event.GetModel().GetVersion())
		default:
			fmt.Println("progress:", event.GetProgress().GetPhase())
		}
	}
}

func predict(ctx context.Context, gates pb.GatesServiceClient) error {
	rows := []string{"00", "01", "10", "11"}
	answer, err := gates.Predict(ctx, &pb.PredictRequest{Name: name, Rows: rows})
	if err != nil {
		return err
	}
	fmt.Println("predict:", strings.Join(answer.Bits, " "))
	return nil
}

func badRequest(ctx context.Context, gates pb.GatesServiceClient) error {
	_, err := gates.Predict(ctx, &pb.PredictRequest{Name: name, Rows: []string{"012"}})
	failure := status.Convert(err)
	fmt.Printf("bad request: %s, %s\n", code.Code(failure.Code()), failure.Message())
	for _, detail := range failure.Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok {
			fmt.Println("details:", info.Reason, "in", info.Metadata["field"])
		}
	}
	return nil
}

func deadline(ctx context.Context, gates pb.GatesServiceClient) error {
	ctx, cancel := context.WithTimeout(ctx, 300*time.Millisecond)
	defer cancel()
	endless := &pb.Recipe{Steps: proto.Int64(10_000_000)}
	_, err := gates.Train(ctx, &pb.TrainRequest{Name: name, Table: xor, Recipe: endless})
	fmt.Println("deadline:", code.Code(status.Code(err)))
	return nil
}
